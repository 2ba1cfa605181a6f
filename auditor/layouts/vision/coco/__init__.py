"""COCO: JSON files that list images, and their boxes, outlines, keypoints or captions."""
