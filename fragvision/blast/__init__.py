"""From designs and measured fragmentation to backbreak, and on to the next design.

The formulas take numbers or arrays alike, with NaN for what is unknown.
"""
