# R's figures for the tables of tests/regression_cases.py, which runs this script.
library(MASS); library(nnet); library(survival)
table_of <- function(name) read.csv(paste0(name, ".csv"), na.strings = "", stringsAsFactors = TRUE)
found <- NULL
put <- function(case, figure, values) {
  found <<- rbind(found, data.frame(case, figure, value = signif(as.numeric(values), 10)))
}
coefficients_of <- function(case, estimates, errors, p = 2 * pnorm(-abs(estimates / errors))) {
  put(case, "estimate", estimates); put(case, "error", errors); put(case, "p", p)
}
summarise <- function(case, model) {
  rows <- coef(summary(model))
  error <- rows[, if (inherits(model, "coxph")) "se(coef)" else 2]
  coefficients_of(case, rows[, 1], error, rows[, ncol(rows)])
  put(case, "aic", AIC(model))
}
joint <- function(case, model, names, test = "Chisq") {
  dropped <- drop1(model, test = test)
  put(case, "joint", dropped[names, ncol(dropped)])
}
sandwich <- function(model, residuals, bread) {
  sqrt(diag(bread %*% crossprod(model.matrix(model) * residuals) %*% bread))
}
tight <- glm.control(1e-13, 100)

d <- table_of("penguins")
m <- lm(body_mass_g ~ ., d); summarise("penguins", m); joint("penguins", m, c("species", "sex"), "F")
put("penguins", "fit", c(summary(m)$r.squared, summary(m)$adj.r.squared, sigma(m), BIC(m)))
put("penguins", "interval", t(confint(m)))
put("penguins", "robust", sandwich(m, resid(m) / (1 - hatvalues(m)), summary(m)$cov.unscaled))
put("penguins", "crude", coef(lm(body_mass_g ~ species, na.omit(d)))[-1])
m <- lm(body_mass_g ~ . - 1, d); summarise("origin", m); put("origin", "fit", summary(m)$r.squared)
d$species <- relevel(d$species, "Gentoo")
summarise("interaction", lm(body_mass_g ~ . + species:flipper_length_mm, d))
d <- table_of("slid")
m <- lm(wages ~ ., d); summarise("slid", m); joint("slid", m, c("sex", "language"), "F")
summarise("weighted", lm(wages ~ education + sex + language, d, weights = age))

d <- na.omit(table_of("titanic"))
m <- glm(survived ~ ., binomial, d, control = tight)
summarise("titanic", m); joint("titanic", m, c("sex", "passengerClass"))
d <- na.omit(table_of("hands"))
m <- glm(Sex ~ ., binomial, d, control = tight); summarise("hands", m); joint("hands", m, "Fold")
m <- step(m, trace = 0); put("hands", "steps", m$anova$AIC)

for (case in c("chile", "smoking")) {
  d <- table_of(case)
  m <- multinom(reformulate(".", names(d)[1]), d, trace = FALSE, maxit = 5000, reltol = 1e-16)
  coefficients_of(case, t(coef(m)), t(summary(m)$standard.errors)); put(case, "aic", AIC(m))
}

ordinal <- function(case, m) {
  rows <- coef(summary(m)); coefficients_of(case, rows[, 1], rows[, 2]); put(case, "aic", AIC(m))
}
exact <- list(reltol = 1e-15, maxit = 5000)
d <- table_of("education"); d$education <- ordered(d$education, c("P", "S", "PS"))
# polr differentiates numerically, which fails on large numbers.
d$income <- d$income / 1e5; d$age <- d$age / 100
ordinal("education", polr(education ~ ., d, Hess = TRUE, control = exact))
d <- table_of("stages"); d$age <- d$age / 100; d$chol <- d$chol / 1e3
ordinal("stages", polr(ordered(stage) ~ ., d, Hess = TRUE, control = exact))
d <- table_of("housing"); d$Sat <- ordered(d$Sat, c("Low", "Medium", "High"))
ordinal("housing", polr(Sat ~ Infl + Type + Cont, d, Freq, Hess = TRUE, control = exact))

d <- subset(table_of("ships"), service > 0)
m <- glm(incidents ~ type + year + factor(period), poisson, d, offset = log(service), control = tight)
summarise("ships", m); joint("ships", m, c("type", "factor(period)"))
d <- na.omit(table_of("ozone")); d$Month <- factor(d$Month)
m <- glm(Ozone ~ ., poisson, d, control = tight); summarise("ozone", m); joint("ozone", m, "Month")
put("ozone", "fit", c(deviance(m), sum(resid(m, "pearson")^2) / df.residual(m)))
put("ozone", "robust", sandwich(m, resid(m, "response"), vcov(m)))

hazards <- function(case, m) {
  summarise(case, m); put(case, "drift", cox.zph(m)$table[, "chisq"])
  put(case, "concordance", m$concordance["concordance"])
}
d <- na.omit(table_of("lung"))
m <- coxph(Surv(time, status) ~ ., d); hazards("lung", m); joint("lung", m, "sex")
curves <- summary(survfit(m, d[1:5, ]), rmean = max(d$time))$table
put("lung", "mean", curves[, "rmean"]); put("lung", "median", curves[, "median"])
put("lung", "kaplan-meier", summary(survfit(Surv(time, status) ~ sex, d))$table[, "median"])
put("lung", "log-rank", survdiff(Surv(time, status) ~ sex, d)$chisq)
d <- na.omit(table_of("pbc"))
m <- coxph(Surv(time, status == 2) ~ ., d); hazards("pbc", m); joint("pbc", m, c("sex", "edema"))
d <- table_of("veteran")
hazards("veteran", coxph(Surv(time, status) ~ celltype + karno + age, d, weights = weight + 0))

write.csv(found, commandArgs(TRUE)[1], row.names = FALSE, quote = FALSE)
