"""What the PRISM and JANI formats share: a network of automata, and its successor generator. It is private.

text -> `expressions`, `network` -> `program` -> `_generator` -> `_ssp`, with `terms` for what users read
"""
