# Save the packages' data sets as DIRECTORY/package/name.rds, with R's own summary of each.
# Usage: Rscript make.R DIRECTORY PACKAGE...
suppressMessages(library(tsibble))
arguments <- commandArgs(TRUE)

# One number for each cell: text by its length, a factor by its code, a time by days or seconds.
numbers <- function(column) {
  as.numeric(if (is.character(column)) nchar(column) else unclass(column))
}

summarise <- function(x) {
  columns <- if (is.data.frame(x)) as.list(x) else asplit(as.matrix(unclass(x)), 2)
  cells <- unname(lapply(columns, numbers))
  facts <- list(
    rows = NROW(x),
    sums = I(sapply(cells, sum, na.rm = TRUE)),
    missing = I(sapply(cells, function(cell) sum(is.na(cell))))
  )
  if (NCOL(x) > 1 && !is.null(colnames(x))) facts$names <- I(colnames(x))
  if (is.data.frame(x)) facts$levels <- lapply(Filter(is.factor, columns), function(f) I(levels(f)))
  if (is_tsibble(x)) {
    times <- x[[index_var(x)]]
    c(facts, list(
      index = index_var(x), key = I(key_vars(x)), series = n_keys(x),
      interval = format(interval(x)), zone = c(attr(times, "tzone"), "")[1],
      span = range(numbers(times))
    ))
  } else if (is.data.frame(x)) {
    facts
  } else {
    c(facts, list(tsp = tsp(as.ts(x)), periods = I(as.numeric(attr(x, "msts")))))
  }
}

summaries <- list()
for (package in arguments[-1]) {
  dir.create(file.path(arguments[1], package))
  # An item is "name", or "name (file)" where one file holds several.
  for (item in data(package = package)$results[, "Item"]) {
    name <- sub(" .*", "", item)
    found <- new.env()
    data(list = sub(".*[(](.*)[)]", "\\1", item), package = package, envir = found)
    x <- found[[name]]
    if (package == "datasets" && !is.ts(x)) next
    saveRDS(x, file.path(arguments[1], package, paste0(name, ".rds")), compress = FALSE)
    summaries[[package]][[name]] <- summarise(x)
  }
}
jsonlite::write_json(
  summaries, file.path(arguments[1], "summaries.json"), auto_unbox = TRUE, digits = NA
)
