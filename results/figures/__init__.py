"""The blocks of the published pages, which publish.py lists."""
