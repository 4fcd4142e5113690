"""The referee, the judges and their table. They run in whichever process has the observation."""
