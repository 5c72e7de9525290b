test: leap_test
	@./leap_test

leap_test: leap_test.c leap.c leap.h
	@$(CC) -o $@ leap_test.c leap.c
