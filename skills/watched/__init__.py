"""Skills that were learned by watching demos, at run time: no torch."""
