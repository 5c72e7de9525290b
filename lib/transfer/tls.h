/* tls.h: starts libcurl without starting the TLS libraries, which plain HTTP to a local model never
 * needs. It would be a tenth of a short run's time. Private to this folder. */
#pragma once

#include <stdbool.h>

/* In place of curl_global_init(). False if memory has run out. */
bool tls_start_curl(void);
