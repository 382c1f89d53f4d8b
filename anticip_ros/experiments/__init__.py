"""The experiments of Capdepuy, Polani and Nehaniv, and those that they left undone."""
