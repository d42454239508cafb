"""The user's rows as they are shown: their names, labels and colours, and which are drawn."""
