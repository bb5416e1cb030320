"""The plan of rivers and lakes, the valleys that it carves, and its water surfaces."""
