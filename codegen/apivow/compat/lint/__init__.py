"""What is wrong with one contract, as far as a solver can see. `checks` runs them all."""
