"""Finding suites in a project's files and notebooks, with none of their code run."""
