"""What is wrong with an installation, and what to do. No check repairs, migrates or downloads anything."""
