"""What to run (candidates), and what the runs mean (gates)."""
