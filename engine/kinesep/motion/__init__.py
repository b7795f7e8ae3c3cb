"""Finding and undoing a patient's motion. Arrays in, arrays out.

A study is (frames, views, *space). Its motion is a displacement in pixels, (frames, axes, *knots),
on a regular grid of knots from the first pixel to the last: what lies at x in the reference
position lies at x + displacement in the frame.
"""
