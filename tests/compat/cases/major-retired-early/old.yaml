versions:
  policy: {min_months_after_successor: 6, min_minors_after_successor: 2}
  majors:
    v1: {prefix: /v1, status: stable}
    v2: {prefix: /v2, status: deprecated, deprecation: {since: 2029-01-01, sunset: 2030-01-02}}
    v3: {prefix: /v3, status: deprecated, deprecation: {since: 2029-01-01, sunset: 2030-01-01}}
    v4: {prefix: /v4, status: deprecated, released: 2029-07-01, deprecation: {since: 2029-08-01, sunset: 2030-01-01}}
    v5: {prefix: /v5, status: deprecated, released: 2029-07-02, deprecation: {since: 2029-08-01, sunset: 2030-01-01}}
    v6: {prefix: /v6, released: 2029-07-01}
v1: {info: {title: Shop, version: 1.0.0}}
v2: {info: {title: Shop, version: 2.0.0}}
v3: {info: {title: Shop, version: 3.0.0}}
v4: {info: {title: Shop, version: 4.0.0}}
v5: {info: {title: Shop, version: 5.0.0}}
v6: {info: {title: Shop, version: 6.1.0}}
