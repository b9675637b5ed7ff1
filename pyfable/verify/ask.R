# R's side of pyfable.verify. This text never changes: `question` and `batch` are data.

# A call arrives as a tree, whose functions come from a fixed list and whose columns are renamed.
as_language <- function(node) switch(node$kind,
  value = node$value,
  symbol = as.name(node$name),
  call = as.call(c(as.name(node$name), setNames(lapply(node$args, as_language), node$keywords)))
)

# A copy of a package's function that finds the given names first. The package stays as it is.
shadowed <- function(original, ...) {
  environment(original) <- list2env(list(...), parent = environment(original))
  original
}

# Trendless seasonal models are admissible within the usual bounds, so they need no root finder.
sparing_roots <- function(package) {
  etsmodel <- getFromNamespace("etsmodel", package)
  function(...) {
    given <- as.list(match.call(etsmodel, as.call(c(quote(etsmodel), list(...)))))[-1]
    if (given$trendtype == "N" && given$seasontype != "N" && given$bounds == "both")
      given$bounds <- "usual"
    do.call(etsmodel, given)
  }
}

ask_fable <- function(rows) {
  if (question$spare_roots) {
    train <- shadowed(fable:::train_ets, etsmodel = sparing_roots("fable"))
    # fable gives a training function a new environment, so this one carries `train` in its body.
    ETS <- shadowed(fable::ETS, train_ets = eval(bquote(function(...) .(train)(...))))
  }
  as_index <- switch(question$unit, month = yearmonth, quarter = yearquarter, week = yearweek,
                     identity)
  rows$t <- as_index(rows$t)
  data <- as_tsibble(rows, index = t)
  past <- seq_len(nrow(rows) - question$held_out)
  training <- if (question$held_out) data[past, ] else data
  fit <- model(training, m = eval(as_language(question$model)), .safely = FALSE)
  answer <- list(label = model_sum(fit$m[[1]]), fitted = fitted(fit)[[".fitted"]])
  if (grepl(question$simulated, answer$label)) return(answer)
  ahead <- if (question$held_out) forecast(fit, data[-past, ]) else forecast(fit, h = question$h)
  spread <- ahead[[distribution_var(ahead)]]
  if (is.matrix(ahead$.mean)) {  # the responses of a VAR, end to end
    means <- c(ahead$.mean)
    margin <- qnorm(0.975) * sqrt(c(distributional::variance(spread)))
    return(list(label = answer$label, mean = means, lower = means - margin, upper = means + margin))
  }
  c(answer, list(mean = ahead$.mean, lower = quantile(spread, 0.025),
                 upper = quantile(spread, 0.975)))
}

ask_classic <- function(rows) {
  y <- ts(rows$y, frequency = question$period)
  method <- getExportedValue(question$package, question$name)
  if (question$spare_roots) method <- shadowed(method, etsmodel = sparing_roots("forecast"))
  if (ncol(rows) > 1) {  # adam with regressors, whose last rows stand in for the future
    y <- ts(as.matrix(rows), frequency = question$period)
    question$arguments[c("h", "holdout")] <- list(question$h, TRUE)
  }
  if (question$nudge) {
    limit <- c(question$arguments$bc.upper, 1)[1]
    question$arguments$bc.upper <- limit * (1 + question$nudge * .Machine$double.eps)
  }
  fit <- do.call(method, c(list(quote(y)), question$arguments))
  if (question$name == "garch") return(list(volatility = c(fitted(fit)[, 1])))
  if (question$name == "ar") fit$x <- y
  if (question$name == "cmav") return(list(trend = c(fit)))
  if (question$name == "decomp") return(list(trend = c(fit$trend), season = c(fit$season)))
  if (question$package == "tsutils") return(list(mean = c(forecast(fit, h = question$h)$mean)))
  if (question$package == "smooth") {
    ahead <- forecast(fit, h = question$h, interval = "approximate", level = 0.95)
    label <- sub("\\[[A-Z]\\]$", "", fit$model)
  } else if (isTRUE(question$biasadj)) {
    ahead <- forecast(fit, h = question$h, level = 95, biasadj = TRUE)
    label <- ahead$method
  } else {
    ahead <- if (inherits(fit, "forecast")) fit else forecast(fit, h = question$h, level = 95)
    label <- ahead$method
  }
  list(label = label, fitted = c(fitted(fit)), mean = c(ahead$mean), lower = c(ahead$lower),
       upper = c(ahead$upper))
}

ask <- if (question$package == "fable") ask_fable else ask_classic
lapply(batch, function(one) tryCatch({
  if (!is.null(question$seed)) set.seed(question$seed)
  capture.output(answer <- ask(one$rows))
  answer
}, error = function(error) list(failure = conditionMessage(error))))
