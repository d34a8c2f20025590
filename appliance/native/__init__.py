"""Typed fronts for the compiled code under native/."""
