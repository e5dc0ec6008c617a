"""Images and PDFs as inputs: finding them among a case's values, and learning what they hold."""
