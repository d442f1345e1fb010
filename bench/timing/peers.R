# Times one peer for each line on standard input: its name, a file of doubles, and their shape.
# The file holds data sets one after another, each by column with the response last.
suppressMessages({library(robustbase); library(robslopes); library(quantreg); library(WRS2); library(mcr)})
options(warn = -1)
control <- lmrob.control()
two_samples <- function(d) data.frame(y = d$y, g = factor(d$x[, 1]))
everyday <- function(d) {
  data.frame(y = d$y, x = d$x[, 1], age = d$x[, 2], z = d$x[, 3], sex = factor(d$x[, 4]), site = factor(d$x[, 5]))
}
last <- function(d) ncol(d$z)
root <- function(d) sqrt(d$z[, last(d)])

# Each gives the numbers from which its objective follows.
peers <- list(
  "robslopes::TheilSen" = function(d) TheilSen(d$x[, 1], d$y, verbose = FALSE)$slope,
  "robslopes::RepeatedMedian" = function(d) RepeatedMedian(d$x[, 1], d$y, verbose = FALSE)$slope,
  "lmrob.fit" = function(d) lmrob.fit(d$z, d$y, control = control, bare.only = TRUE)$scale,
  "ltsReg" = function(d) ltsReg(d$x, d$y, mcd = FALSE)$raw.coefficients,
  "summary(lmrob)" = function(d) summary(lmrob(y ~ x + age + z + sex + site, d))$sigma,
  # The first column is a factor.
  "summary(lmrob), any model" = function(d) {
    table <- data.frame(y = d$y, site = factor(d$x[, 1]), d$x[, -1])
    summary(lmrob(y ~ ., table))$sigma
  },
  "lowess" = function(d) lowess(d$x[, 1], d$y, f = 0.8)$y[1],
  "rq.fit" = function(d) rq.fit(d$z, d$y)$coefficients,
  "rq.fit(pfn)" = function(d) rq.fit(d$z, d$y, method = "pfn")$coefficients,
  "mcreg" = function(d) {
    capture.output(fit <- mcreg(d$x[, 1], d$y, method.reg = "PaBa", slope.measure = "tangent"))
    fit@para[2, 1]
  },
  "rq.fit(fn)" = function(d) rq.fit(d$z, d$y, method = "fn")$coefficients,
  "rq.fit.pfnb" = function(d) rq.fit.pfnb(d$z, d$y, tau = 1:99 / 100)$coefficients,
  "boot.rq" = function(d) boot.rq(d$z, d$y, R = 499)$B[1],
  # boot.rq(bsmethod = "pwxy") would ignore R, and draw 200.
  "boot.rq(pwxy)" = function(d) {
    start <- rq.fit(d$z, d$y, method = "fn")$coefficients
    boot.rq.pwxy(d$z, d$y, 0.5, coef = start, R = 499)$B[1]
  },
  "covMcd" = function(d) {
    table <- cbind(d$x, d$y)
    determinant(cov(table[covMcd(table)$best, ]))$modulus
  },
  "Qn" = function(d) Qn(d$y),
  "lmrob.fit, scaled" = function(d) lmrob.fit(d$z[, -last(d)] * root(d), d$y * root(d), control = control, bare.only = TRUE)$scale,
  "ltsReg, scaled" = function(d) ltsReg(d$z[, -last(d)] * root(d), d$y * root(d), intercept = FALSE, mcd = FALSE)$raw.coefficients,
  "rlm, case weights" = function(d) MASS::rlm(d$z[, -last(d)], d$y, weights = d$z[, last(d)], wt.method = "case")$coefficients,
  "rq.wfit" = function(d) rq.wfit(d$z[, -last(d)], d$y, weights = d$z[, last(d)], method = if (nrow(d$z) > 5000) "fn" else "br")$coefficients,
  "qcomhd" = function(d) qcomhd(y ~ g, two_samples(d), q = c(.1, .25, .5, .75, .9), nboot = 1999)[[1]]$q,
  "akp.effect" = function(d) akp.effect(y ~ g, two_samples(d), nboot = 1999)$AKPeffect,
  "yuen.effect.ci" = function(d) yuen.effect.ci(y ~ g, two_samples(d), nboot = 1999)$effsize,
  "mcp2atm" = function(d) length(mcp2atm(y ~ g * h, cbind(two_samples(d), h = factor(d$x[, 2])))),
  "pball" = function(d) pball(d$x)$pbcorm[1, 2],
  "twocor" = function(d) {
    a <- d$x[, 1] == 0
    twocor(d$x[a, 2], d$y[a], d$x[!a, 2], d$y[!a], nboot = 1999)$r1
  },
  "pb2gen" = function(d) pb2gen(y ~ g, two_samples(d), est = "mom", nboot = 1999)$test,
  "yuenbt" = function(d) yuenbt(y ~ g, two_samples(d), nboot = 1999)$test
)

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  request <- strsplit(line, "\t")[[1]]
  shape <- as.integer(request[3:5])
  values <- array(readBin(request[2], "double", prod(shape)), shape)
  sets <- lapply(seq_len(shape[3]), function(b) {
    x <- matrix(values[, -shape[2], b], shape[1])
    list(x = x, z = cbind(1, x), y = values[, shape[2], b])
  })
  if (request[1] == "summary(lmrob)") sets <- lapply(sets, everyday)
  peer <- peers[[request[1]]]
  set.seed(1)
  gc()
  start <- Sys.time()
  answers <- try(lapply(sets, peer), silent = TRUE)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  if (inherits(answers, "try-error")) seconds <- answers <- NaN
  cat("ANSWER", sprintf("%.17g", c(seconds, unlist(answers))), "\n")
  flush(stdout())
}
