"""The channels' settings in their versions, the jobs made from them, and the programmes that are expected."""
