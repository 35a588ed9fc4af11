"""Hierarchical Voronoi tessellation of any numeric table."""
