"""A plan is compiled once into what runs. Nothing after that asks which kind of plan it was."""
