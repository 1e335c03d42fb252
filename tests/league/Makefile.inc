LEAGUE_TESTS = tests/league/test_round_trip tests/league/test_sample_bytes
LEAGUE_DRIVERS = tests/league/test_maps.py tests/league/test_samples.py
check_PROGRAMS += $(LEAGUE_TESTS)
TESTS += $(LEAGUE_TESTS) $(LEAGUE_DRIVERS)
tests_league_test_round_trip_LDADD = $(INPUT_TEST_LIBS)
tests_league_test_sample_bytes_LDADD = $(INPUT_TEST_LIBS)

EXTRA_DIST += $(LEAGUE_DRIVERS) tests/league/game.py tests/league/round_trip.h \
	tests/league/seeds.py tests/league/yard.py
