"""The land: the pipeline that turns a blueprint into triangles and props, and the queries on them."""
