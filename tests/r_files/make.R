# Writes the small files that tests/test_datasets.py opens. Run it in this folder.
library(tsibble)
sales <- tsibble(
  Month = yearmonth("2020 Jan") + c(0, 2, 0, 2), Shop = factor(rep(c("Zoë", "Al"), each = 2), c("Zoë", "Al")),
  Units = c(1L, NA, 3L, 4L), Open = c(TRUE, NA, FALSE, TRUE), Note = c("a", NA, "NA", iconv("é", "UTF-8", "latin1")),
  index = Month, key = Shop
)
saveRDS(sales, "sales.rds")
clock <- tsibble(Time = as.POSIXct("2021-10-31 01:00", tz = "Europe/Berlin") + 3600 * 0:3, y = 1:4, index = Time)
trades <- tsibble(Day = as.Date("2024-01-05") + c(0, 3, 4), y = 1:3, index = Day, regular = FALSE)
quarters <- ts(cbind(a = 1:3, b = c(4, NA, 6)), start = c(2001, 2), frequency = 4)
cars <- mtcars[1:2, 1:2]
settings <- list(h = 12)
save(clock, trades, quarters, cars, settings, file = "several.rda")
