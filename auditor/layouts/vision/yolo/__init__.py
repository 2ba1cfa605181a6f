"""YOLO: a text file of boxes, polygons or poses for each image, or a mask or a depth map."""
