"""The data-driven differential inclusion: every model that the declared bounds and the data allow."""
