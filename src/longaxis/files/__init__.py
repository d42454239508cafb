"""Tables in, tables out, and stored models.

A table is read in steps. `containers` gets at the bytes, one of `formats` turns them into cells,
`grid` decides what the cells mean, and `tables` joins the steps. `output` writes results and
`stored` keeps models, both through `atomic`. `frame` is `longaxis.read`.
"""
