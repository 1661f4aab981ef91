"""Text, OCR and picture vectors to one joint vector."""
