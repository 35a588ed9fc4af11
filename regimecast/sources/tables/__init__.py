"""Reading tables: find the axis of periods, and class every other row and column as values, labels or notes.

A file goes through `formats`, `axis`, `rows` with `labels`, and `series`, in that order.
"""
