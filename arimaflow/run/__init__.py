"""A whole run, in the steps that the library and the flows share."""
