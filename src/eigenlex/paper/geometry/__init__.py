"""The shape that a line, a cycle, a map, ratings or a tree takes in the vectors."""
