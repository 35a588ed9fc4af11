"""Chains whose memory varies in length."""
