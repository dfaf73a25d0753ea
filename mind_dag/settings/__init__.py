"""What the user chose, kept in readable files under MIND_HOME."""
