"""What is heard: speech, sound classes, jingles and repeats, speakers."""
