"""The architecture of Capdepuy, Polani and Nehaniv, as published. Equations go by its numbers."""
