"""How the shipped models are chosen, trained and scored."""
