"""States through time: transitions, repair, simulation and longer memories."""
