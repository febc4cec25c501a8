"""Drawing diagrams and reports. No window is needed, and any thread will do."""
