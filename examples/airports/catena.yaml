# Real data from two publishers, so some references dangle. README.md says where to get the files.

tables:
  country:
    key: [code]
    fields:
      code: text # NA is Namibia: no word stands for NULL
      name: { type: text, required: true }
      continent: { choices: [AF, AN, AS, EU, NA, OC, SA] }
      wikipedia_link: text
      keywords: text

  region:
    key: [code]
    fields:
      code: text
      local_code: text # keeps the zero of 02
      name: { type: text, required: true }
      continent: { choices: [AF, AN, AS, EU, NA, OC, SA] }
      country: { references: country, required: true }
      wikipedia_link: text
      keywords: text

  airport:
    key: [icao]
    fields:
      icao: text
      iata: text
      lid: text
      name: { type: text, required: true }
      city: text
      country: { references: country, required: true }
      region: { references: region }
      elevation_ft: decimal
      latitude: decimal
      longitude: decimal
      timezone: text

  runway:
    key: [id]
    fields:
      id: integer
      airport: { references: airport, required: true }
      length_ft: integer
      width_ft: integer
      surface: text
      lighted: boolean
      closed: boolean
      le_ident: text
      he_ident: text

  frequency:
    key: [id]
    fields:
      id: integer
      airport: { references: airport, required: true }
      type: text
      description: text
      frequency_mhz: decimal

chains:
  aviation:
    imports:
      countries:
        source: { file: countries.csv }
        table: country

      regions:
        after: countries
        source: { file: regions.csv }
        table: region
        map: { country: iso_country }

      airports:
        after: regions
        source: { file: airports.csv }
        table: airport
        map:
          elevation_ft: elevation
          latitude: lat
          longitude: lon
          timezone: tz
          # The publishers name many regions differently. Such an airport loads with no region.
          region: { by: { country: country, name: subd }, onMissing: blank }

      # These two run side by side. A row whose airport is not in airports.csv is rejected.
      runways:
        after: airports
        source: { file: runways.csv }
        table: runway
        map: { airport: airport_ident }

      frequencies:
        after: airports
        source: { file: airport-frequencies.csv }
        table: frequency
        map: { airport: airport_ident }
