"""The public face, which wires the other folders."""
