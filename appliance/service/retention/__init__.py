"""What is deleted, and when. `policy` decides; `recordings`, `text` and `logs` each delete one kind of thing.

`holds` says what must stay whatever its age. Caches, such as that of clips, also keep themselves within a size.
"""
