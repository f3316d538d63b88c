"""The Inbox page: questions that wait, and what has been granted."""
