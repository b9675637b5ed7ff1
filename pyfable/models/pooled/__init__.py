"""Global models: one learner for all the series, trained on windows cut from each."""
