"""Label images and a scale to tables of fragments, and to what lies between them.

x runs right and y down, and the centre of the top left pixel is (0, 0).
"""
