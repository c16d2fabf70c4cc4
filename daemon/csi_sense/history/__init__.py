"""What the sensor said and why, kept so that it can be looked at and put right:

diary, entries           decisions become episodes and a trace
clipper, allowance       the seconds around a start of motion, and which of them a day can afford
keeper                   writes all that within the retention, and outlives a failing disk
journal, database        the last half hour, and the rest
clips, clip_files        the captures
archive, review          reading it back, with marks and clips beside their episodes
times, listing, marking  as users type and see it
cases, tuning, retuning  from marks to better settings
snapshots                for a backup
"""
