"""What can be said about a fit: functions of a `Study` that return bare arrays and records.

`diagnostics` offers them all to users, under the data's own labels.
"""
