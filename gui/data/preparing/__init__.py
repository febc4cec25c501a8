"""The dialogs and the list for the steps that prepare the data."""
