"""Methods for intermittent demand besides Croston's: TSB, ADIDA and IMAPA."""
