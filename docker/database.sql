-- Run once by a superuser, in psql. The role is an ordinary one, so row-level security binds it.
\getenv password APP_PASSWORD
CREATE ROLE makegood LOGIN PASSWORD :'password';
CREATE DATABASE makegood OWNER makegood;
\connect makegood
CREATE EXTENSION vector;
