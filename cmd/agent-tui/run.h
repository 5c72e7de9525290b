/* run.h: the one poll loop, which turns descriptors, signals and time into calls on the app. */
#pragma once

#include "app/app.h"

/* Until the user leaves or the events end. The screen must have been entered, and is not left. */
int run(struct app *a, int signals, struct error *err);
